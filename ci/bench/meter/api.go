package main

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// lookupTakes is how long the billing service, which is not here, takes to name an account's plan.
const lookupTakes = 10 * time.Millisecond

// plans remembers how many units each account may use at a time.
type plans struct {
	mu     sync.RWMutex
	limits map[string]uint64
}

func newPlans() *plans { return &plans{limits: map[string]uint64{}} }

func (p *plans) limitOf(account string) uint64 {
	p.mu.RLock()
	limit, known := p.limits[account]
	p.mu.RUnlock()
	if known {
		return limit
	}
	time.Sleep(lookupTakes)
	limit = 100 * uint64(len(account))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits[account] = limit
	return limit
}

type api struct {
	batches  *batcher
	book     *book
	plans    *plans
	requests atomic.Int64
}

func (a *api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /usage/{account}", a.record)
	mux.HandleFunc("GET /usage/{account}", a.total)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number := a.requests.Add(1)
		w.Header().Set("X-Request", strconv.FormatInt(number, 10))
		mux.ServeHTTP(w, r)
	})
}

func (a *api) record(w http.ResponseWriter, r *http.Request) {
	account := r.PathValue("account")
	units, err := strconv.ParseUint(cmp.Or(r.FormValue("units"), "1"), 10, 32)
	if err != nil {
		http.Error(w, "units must be a number", http.StatusBadRequest)
		return
	}
	if units > a.plans.limitOf(account) {
		http.Error(w, "that is over the plan", http.StatusPaymentRequired)
		return
	}
	a.batches.add(reading{account, units})
	w.WriteHeader(http.StatusAccepted)
	fmt.Fprintln(w, "noted")
}

func (a *api) total(w http.ResponseWriter, r *http.Request) {
	units, err := a.book.totalOf(r.PathValue("account"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprintln(w, units)
}
