module example.com/shop

go 1.20

require example.com/Queue v1.2.3
