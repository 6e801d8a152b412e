# Prints where this Python keeps things, one path a line. The order is that of the interpreter type in layer.go.
import sys

sys.path = [path for path in sys.path if path]  # The current folder may have a module of any name.

import os
import site
import sysconfig

sites = site.getsitepackages()
scripts = [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)]
if site.ENABLE_USER_SITE:
    sites.insert(0, site.getusersitepackages())
    scripts.append(os.path.join(site.getuserbase(), "bin"))

print(os.path.realpath(getattr(sys, "_base_executable", sys.executable)))
print(sys.prefix)
print("%d.%d.%d" % sys.version_info[:3])
print(sysconfig.get_path("purelib", "posix_prefix", {"base": "."}))
print(":".join(sites))
print(":".join(scripts))
