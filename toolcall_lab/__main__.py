import sys

from toolcall_lab.cli import main

sys.exit(main())
