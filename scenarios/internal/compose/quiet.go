package compose

import (
	"io"
	"regexp"
	"sync"

	"github.com/sirupsen/logrus"
)

// loggerLock is locked while logrus's standard logger, which is the process's, is borrowed.
var loggerLock sync.Mutex

// quietly runs work with compose-go's warnings kept from the terminal. It returns the variables
// that became empty for want of a value, of which compose-go tells in no other way.
func quietly(work func() error) (unset []string, err error) {
	loggerLock.Lock()
	defer loggerLock.Unlock()

	logger := logrus.StandardLogger()
	defer logger.SetOutput(logger.Out)
	defer logger.SetLevel(logger.GetLevel())
	logger.SetOutput(io.Discard)
	logger.SetLevel(logrus.WarnLevel)

	hook := &unsetHook{}
	defer logger.ReplaceHooks(logger.ReplaceHooks(logrus.LevelHooks{logrus.WarnLevel: {hook}}))

	err = work()
	return hook.names, err
}

// unheard runs work, within [quietly], whose unset variables are not to be told of.
func unheard(work func() error) error {
	defer logrus.SetLevel(logrus.GetLevel())
	logrus.SetLevel(logrus.ErrorLevel)
	return work()
}

var unsetWarning = regexp.MustCompile(`^The "(\w+)" variable is not set`)

type unsetHook struct{ names []string }

func (*unsetHook) Levels() []logrus.Level { return []logrus.Level{logrus.WarnLevel} }

func (h *unsetHook) Fire(logged *logrus.Entry) error {
	if match := unsetWarning.FindStringSubmatch(logged.Message); match != nil {
		h.names = append(h.names, match[1])
	}
	return nil
}
