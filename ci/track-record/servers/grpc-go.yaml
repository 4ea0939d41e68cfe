# The fixed twin of the examples, under another release of grpc-go.
target:
  command: ./server
  dir: ../../../fixtures/grpc/after
  build: |
    printf 'module server\ngo 1.26.0\nrequire google.golang.org/grpc %s\n' "$RELEASE" >go.mod
    go mod tidy && go build -o server .
  env: {RELEASE: v1.85.0}
ready: {tcp: 9000}
stop: {delay: 200ms..300ms, grace: 3s}
