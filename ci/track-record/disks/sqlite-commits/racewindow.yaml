x-record:
  program: SQLite
  debian: sqlite3
  settings:
    - {title: DELETE and FULL}
    - {title: DELETE and EXTRA, flags: [--set, target.env.SYNCHRONOUS=extra]}
    - {title: WAL and FULL, flags: [--set, target.env.JOURNAL=wal]}
    - {title: DELETE and OFF, flags: [--set, target.env.SYNCHRONOUS=off]}
    - {title: DELETE and FULL on a full disk, flags: [--as, full-disk]}
    - {title: WAL and FULL on a full disk, flags: [--set, target.env.JOURNAL=wal, --as, full-disk]}
# Each order is a transaction, and is acknowledged once that is committed.
target:
  command: sh orders.sh
  env: {JOURNAL: delete, SYNCHRONOUS: full}
  setup: sqlite3 shop.db "pragma journal_mode = $JOURNAL; create table orders (id integer primary key, note blob)"
stop: {as: power-cut}
work:
  accepted: {line: '^stored (?P<id>\d+)'}
  kept: {command: sqlite3 shop.db 'select id from orders'}
expect: {intact: [{file: shop.db, as: sqlite}]}
