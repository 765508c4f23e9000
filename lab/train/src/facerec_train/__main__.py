"""`python -m facerec_train`, the form that `torchrun -m` needs."""

import sys

from .commands import main

sys.exit(main())
