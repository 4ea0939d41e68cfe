target:
  command: ./driver
  dir: ../drivers
  build: go build -modfile="$VERSIONS.mod" -o driver ./viper
  setup: "printf 'name: shop\\nserial: 1\\n' > config.yaml"
  env: {VERSIONS: unfixed}
stop: {as: ctrl-c}
expect: {intact: [{replaced: true}]}
