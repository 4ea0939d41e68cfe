module drivers

go 1.26.0

require (
	github.com/go-co-op/gocron/v2 v2.23.2
	github.com/panjf2000/ants/v2 v2.12.1
)

require (
	github.com/google/uuid v1.6.0 // indirect
	github.com/jonboulle/clockwork v0.5.0 // indirect
	github.com/robfig/cron/v3 v3.0.1 // indirect
	golang.org/x/sync v0.11.0 // indirect
)
