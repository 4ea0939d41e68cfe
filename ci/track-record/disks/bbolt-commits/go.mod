module driver

go 1.26.0

require go.etcd.io/bbolt v1.5.1

require golang.org/x/sys v0.45.0 // indirect
