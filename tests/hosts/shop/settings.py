"""The documented Oscar example, as it stands."""

import os

os.environ["DEMO_DIR"] = os.environ["HOST_DIR"]

from oscar_shop.settings import *  # noqa: F403

from tests.hosts.settings import DATABASES, PASSWORD_HASHERS  # noqa: F401
