target: {command: sh cleaner.sh, dir: shell}
ready: ready
stop: {as: systemd-mixed, delay: 50ms, again: 1s}
events: {saved: {changed: state}}
expect: {leftovers: app.lock, orphans: 1}
