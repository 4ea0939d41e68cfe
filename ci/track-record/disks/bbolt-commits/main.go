// Command driver stores a few keys, each in a transaction of its own; or checks the database and lists them.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

const (
	keys      = 6
	valueSize = 6000
)

var bucket = []byte("orders")

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func list(tx *bolt.Tx) error {
	for err := range tx.Check() {
		return err
	}
	orders, err := tx.CreateBucketIfNotExists(bucket)
	must(err)
	return orders.ForEach(func(key, _ []byte) error {
		_, err := fmt.Printf("%s\n", key)
		return err
	})
}

func main() {
	db, err := bolt.Open("orders.db", 0o600, nil)
	must(err)
	if os.Args[1] == "list" {
		must(db.Update(list))
		return
	}
	for id := 1; id <= keys; id++ {
		must(db.Update(func(tx *bolt.Tx) error {
			return tx.Bucket(bucket).Put([]byte(strconv.Itoa(id)), make([]byte, valueSize))
		}))
		fmt.Println("stored", id)
	}
	must(db.Close())
}
