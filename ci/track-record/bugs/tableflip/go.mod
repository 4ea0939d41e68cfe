module driver

go 1.26.0

require github.com/cloudflare/tableflip v1.2.0
