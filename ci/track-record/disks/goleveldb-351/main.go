// Command driver opens a database, stores one key safely, and closes it.
package main

import (
	"errors"
	"log"

	"github.com/syndtr/goleveldb/leveldb"
	"github.com/syndtr/goleveldb/leveldb/opt"
)

func main() {
	db, err := leveldb.OpenFile("db", nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(db.Put([]byte("key"), []byte("value"), &opt.WriteOptions{Sync: true}), db.Close()); err != nil {
		log.Fatal(err)
	}
}
