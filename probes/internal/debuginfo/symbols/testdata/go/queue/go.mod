module example.com/Queue

go 1.20
