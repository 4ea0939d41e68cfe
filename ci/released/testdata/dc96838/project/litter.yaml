target: {command: sh app.sh litter, dir: shell}
ready: ready
expect: {leftovers: ["*.tmp"], check: "echo littered >&2; false"}
trials: 2
