import sys

from gcsd.commands import main

sys.exit(main())
