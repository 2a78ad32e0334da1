"""Loaded before nbval, to spare every pytest process a second of start-up.

nbformat imports jsonschema, which builds a parser for internationalised addresses if this optional
package is there. Notebooks have no such field, and None in sys.modules is how Python marks a module absent.
"""

import sys

sys.modules["rfc3987_syntax"] = None
