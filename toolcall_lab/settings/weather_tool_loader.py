"""Installed under the name weather_tool, so that importing it runs the learner's own copy.

A notebook starts below the course folder, where Python would not look for weather_tool.py.
"""

from toolcall_lab.settings.course import find as _find

__file__ = str(_find("weather_tool.py"))
with open(__file__, "rb") as _source:
    exec(compile(_source.read(), __file__, "exec"))
