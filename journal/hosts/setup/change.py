"""One change that setup makes to one file."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from journal.hosts.setup.config_file import ConfigFile, Unsafe
from journal.hosts.setup.json_edit import JsonText

# What is left of a file that held nothing else. Cursor's hooks need a version, which setup adds.
_EMPTY = ("", "{}", '{"version":1}')


class Outcome(NamedTuple):
    status: Literal["written", "removed", "unchanged", "printed", "left_alone"]
    reason: str | None = None


class Change(NamedTuple):
    path: str
    what: str  # as a message names it
    edit: Callable[[str], str]
    removes: bool = False
    # What it adds to an empty file, or what the entries look like that it removes.
    snippet: str = ""
    is_update: bool = False
    # The project's folder, for a file in it. Any other new file is for its owner's eyes only.
    folder: str | None = None

    def apply(self, *, pretend: bool) -> Outcome:
        if pretend and self.snippet and not self.removes:
            return Outcome("printed")
        try:
            file = ConfigFile(self.path)
            text = self.edit(file.text)
            if text == file.text or (self.removes and not file.text.strip()):
                return Outcome("unchanged")
            if pretend:
                return Outcome("printed")
            if self.removes and not file.is_link and self._was_made_by_setup(file.text, text):
                file.delete()
                self._remove_empty_folders()
            else:
                file.write(text, private=self.folder is None)
        except Unsafe as unsafe:
            return Outcome("left_alone", str(unsafe))
        except OSError as error:
            return Outcome("left_alone", error.strerror)
        return Outcome("removed" if self.removes else "written")

    def _was_made_by_setup(self, before: str, left: str) -> bool:
        return "".join(left.split()) in _EMPTY and not (
            left.strip() and JsonText(before, comments=True).was_found_empty()
        )

    def _remove_empty_folders(self) -> None:
        """Remove the host's folder in the project or the home folder, and its subfolder, if they are now empty."""
        top, folder = self.folder or os.path.expanduser("~"), os.path.dirname(self.path)
        if top in (os.path.dirname(folder), os.path.dirname(os.path.dirname(folder))):
            with suppress(OSError):
                while folder != top:
                    os.rmdir(folder)
                    folder = os.path.dirname(folder)
