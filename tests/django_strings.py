"""Real strings, with their translators' versions."""

from importlib.util import find_spec
from pathlib import Path

import polib


def entries(locale):
    django = Path(find_spec("django").origin).parent
    files = sorted(django.glob(f"**/locale/{locale}/LC_MESSAGES/*.po"))
    return list({e.msgid: e for file in files for e in polib.pofile(file)}.values())
