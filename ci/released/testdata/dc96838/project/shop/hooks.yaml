services:
  migrate:
    image: debian
    command: echo migrated
  flaky:
    image: debian
    command: sh /shop/flaky.sh /data
    volumes: ["./flaky.sh:/shop/flaky.sh:ro", "data:/data"]
    restart: on-failure
    depends_on:
      migrate: {condition: service_completed_successfully}
    pre_stop: [{command: echo leaving}]
  web:
    image: debian
    command: sh /shop/idle.sh
    volumes: ["./idle.sh:/shop/idle.sh:ro"]
    depends_on: [flaky]
    post_start: [{command: "true"}]
    pre_stop: [{command: "sh -c 'echo cannot deregister >&2; exit 7'"}]
volumes:
  data:
