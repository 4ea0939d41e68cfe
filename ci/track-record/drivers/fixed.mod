module drivers

go 1.26.0

require (
	github.com/alitto/pond v1.7.1
	github.com/go-co-op/gocron v1.18.0
	github.com/valyala/fasthttp v1.32.0
)

require (
	github.com/andybalholm/brotli v1.0.2 // indirect
	github.com/klauspost/compress v1.13.4 // indirect
	github.com/robfig/cron/v3 v3.0.1 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
	golang.org/x/sync v0.0.0-20210220032951-036812b2e83c // indirect
)
