"""On PYTHONPATH, this lets a test's segment make the worker crash or wait."""

import os
import signal
import sys
import time
from pathlib import Path

if "freshmt.serve.worker_main" in sys.orig_argv:
    from freshmt.translate.pipeline import Translator

    translate = Translator.translations

    def translate_or_misbehave(self, segments, *rest):
        for segment in segments:
            if segment == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            if segment.startswith("wait for "):
                signal_file = Path(segment.removeprefix("wait for ").rstrip())
                signal_file.with_suffix(".reached").touch()
                while not signal_file.exists():
                    time.sleep(0.05)
        return translate(self, segments, *rest)

    Translator.translations = translate_or_misbehave
