x-record:
  program: sqlite3
  debian: sqlite3
  settings: [{title: by INT}, {title: by KILL, flags: [--signal, KILL]}]
# One transaction moves money, and has more pages than its cache. The check is that all of it happened, or none.
target:
  command:
    - sqlite3
    - bank.db
    - |
      pragma cache_size = 5; begin;
      update accounts set balance = balance + iif(id % 2, 1, -1);
      insert into transfers values (1); commit;
  setup: >
    sqlite3 bank.db 'create table accounts (id integer primary key, balance int);
    create index by_balance on accounts (balance); create table transfers (id int);
    insert into accounts select value, 100 from generate_series(1, 4000);'
stop: {as: ctrl-c}
expect:
  intact: [{file: bank.db, as: sqlite}]
  check: >
    test "$(sqlite3 bank.db 'select sum(balance != 100) = 4000 * (select count(*) from transfers) from accounts')" = 1
