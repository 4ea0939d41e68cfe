package symbols

import "sync"

// maxRemembered is well above the call sites on the stacks of a big server.
const maxRemembered = 8192

// memo remembers the answers of a function. When it is full it begins anew.
type memo[K comparable, V any] struct {
	mutex   sync.RWMutex
	answers map[K]V
}

func (m *memo[K, V]) get(key K, find func(K) V) V {
	m.mutex.RLock()
	answer, known := m.answers[key]
	m.mutex.RUnlock()
	if known {
		return answer
	}
	answer = find(key)

	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.answers == nil {
		m.answers = map[K]V{}
	}
	if len(m.answers) >= maxRemembered {
		clear(m.answers)
	}
	m.answers[key] = answer
	return answer
}
