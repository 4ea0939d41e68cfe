target: {dir: racer, build: cc -o racer racer.c}
programs:
  idle: {command: "sh -c 'trap \"exit 0\" TERM; echo ready; sleep 600 & wait'", ready: {line: ^ready}}
  racer: {command: ./racer 300, needs: [idle], ready: ready}
stop: {aim: racer, delay: 0ms..600ms}
expect: {leftovers: app.lock}
