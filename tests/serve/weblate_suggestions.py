"""Run by Weblate's Python: its form checks the settings, and its service makes suggestions.

The cases come as JSON on standard input. Nothing is saved, so it needs no database.
"""

import json
import sys
from importlib import import_module

import django
from django.conf import settings
from weblate import settings_example

folder = "."
example = {name: value for name, value in vars(settings_example).items() if name.isupper()}
caches = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
own = {"DATA_DIR": folder, "CACHE_DIR": folder, "SITE_DOMAIN": "localhost", "LOGGING": {}}
settings.configure(**example | own | {"CACHES": caches, "DATABASES": {}, "SECRET_KEY": "test"})
django.setup()


def suggest(service, url, key, source, languages=("en", "fr"), glossary=""):
    from django.core.cache import cache
    from weblate.lang.models import Language, Plural
    from weblate.trans.models import Component, Project, Translation, Unit

    cache.clear()
    module = import_module(f"weblate.machinery.{service.lower()}")
    machinery = getattr(module, f"{service}Translation")
    form = machinery.settings_form(machinery, {"url": url, "key": key, "source_language": "auto"})
    if not form.is_valid():
        return form.errors.as_text()
    ours, theirs = (Language(pk=n, code=code) for n, code in enumerate(languages, 1))
    ours.plural = theirs.plural = Plural(number=2, formula="n != 1")
    project = Project(pk=1, slug="project")
    component = Component(pk=1, project=project, source_language=ours, file_format="po")
    translation = Translation(pk=1, component=component, language=theirs, plural=theirs.plural)
    unit = Unit(pk=1, translation=translation, source=source, flags="python-format", id_hash=1)
    unit.source_unit = unit
    cache.set(project.get_glossary_tsv_cache_key(ours, theirs), glossary)
    found = machinery(form.serialize_form()).translate(unit)
    return [one["text"] for plural in found for one in plural]


print(json.dumps([suggest(**case) for case in json.load(sys.stdin)]))
