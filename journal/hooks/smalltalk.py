"""Prompts that only tell the agent to go on."""

_LONGEST = 120
WORDS = frozenset(
    """ok okay k kk yes yeah yep yup y no nope n sure fine good great nice cool perfect excellent awesome right alright
    correct agreed lgtm thanks thank thx ty cheers hi hello hey please pls continue proceed resume go going ahead on
    keep carry next step do done it that this those them all the a and then now so again try retry sounds looks seems
    let lets s us you your we i me to with for from where what whats were was is are left off work working task doing
    up pick finish rest can could just more one very much well got makes sense""".split()
)


def is_only(prompt: str) -> bool:
    if len(prompt := prompt.strip()) > _LONGEST:
        return False
    words = "".join(letter if letter.isalnum() else " " for letter in prompt.lower()).split()
    # A lone digit picks an option.
    return WORDS.issuperset(words) or (len(prompt) == 1 and prompt.isdigit())
