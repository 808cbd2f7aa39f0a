# yaml-language-server: $schema=../generator/job/job.schema.json
# A whole database, 20 times its size but with the same staff, as Parquet and then in SQLite.
source: ../generator/examples/shop.sqlite
scale: 20
grow: {employees: no}
out: out/shop
load:
  url: sqlite:///out/shop.db
  if_exists: replace
