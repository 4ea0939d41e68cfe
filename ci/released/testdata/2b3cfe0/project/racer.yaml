target: {command: ./racer, dir: racer, build: cc -o racer racer.c}
ready: ready
stop: {delay: 0ms..100ms}
sentinel: stopping
events: {worked: worked}
expect: {order: [sentinel, worked]}
