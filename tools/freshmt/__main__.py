import sys

from freshmt.cli.main import main

sys.exit(main())
