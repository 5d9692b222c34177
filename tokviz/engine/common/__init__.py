"""Small tools that the whole engine uses: errors, progress, arrays, Unicode and the pool."""
