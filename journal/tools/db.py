"""The db toolset."""

from journal.tools.declaration import Toolset

toolset = Toolset(lenient=True)
