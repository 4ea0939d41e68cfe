package observe

// WhileBusy keeps the observer's lock, as a flood does.
func (o *Observer) WhileBusy(body func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	body()
}
