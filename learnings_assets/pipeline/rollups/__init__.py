"""The four rollup assets: builds, seals and restates days, weeks, months and years."""
