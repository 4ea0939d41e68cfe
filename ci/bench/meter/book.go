package main

import (
	"encoding/binary"
	"time"

	"go.etcd.io/bbolt"
)

var totals = []byte("totals")

// book has the total of each account.
type book struct{ db *bbolt.DB }

func openBook(file string) (*book, error) {
	db, err := bbolt.Open(file, 0o600, &bbolt.Options{Timeout: time.Second})
	return &book{db}, err
}

func (b *book) close() error { return b.db.Close() }

func (b *book) enter(batch []reading) error {
	return b.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(totals)
		for i := 0; i < len(batch) && err == nil; i++ {
			account := []byte(batch[i].account)
			total, _ := binary.Uvarint(bucket.Get(account))
			err = bucket.Put(account, binary.AppendUvarint(nil, total+batch[i].units))
		}
		return err
	})
}

func (b *book) totalOf(account string) (total uint64, err error) {
	err = b.db.View(func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket(totals); bucket != nil {
			total, _ = binary.Uvarint(bucket.Get([]byte(account)))
		}
		return nil
	})
	return total, err
}
