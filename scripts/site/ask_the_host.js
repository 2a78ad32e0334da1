// Where a host sends no cache headers, a browser guesses how long a file stays good: sometimes for years.
// This runs first in the page, and makes it ask whether its settings and lessons have changed.
{
  const browsersFetch = window.fetch;
  window.fetch = (resource, options) => browsersFetch(resource, { cache: "no-cache", ...options });
}
