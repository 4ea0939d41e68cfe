package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	maxPages    = 100
	maxAttempts = 3
	longestWait = time.Minute
)

var errReadOnly = errors.New("the token may not write comments, as on a pull request from a fork")

// comments is the comments of one pull request.
type comments struct {
	api, repository, token string
	number                 int
}

type comment struct {
	ID   int64
	Body string
	User user
}

type user struct{ Login, Type string }

func newComments(token string, number int) comments {
	api := os.Getenv("GITHUB_API_URL")
	return comments{api: api, repository: api + "/repos/" + os.Getenv("GITHUB_REPOSITORY"), token: token, number: number}
}

// keep writes the one comment that belongs to key.
func (c comments) keep(ctx context.Context, key, markdown string) error {
	if c.token == "" {
		return errReadOnly
	}
	marker := fmt.Sprintf("<!-- racewindow comment %.8x -->\n", sha256.Sum256([]byte(key)))
	id, err := c.find(ctx, marker)
	if err != nil {
		return err
	}
	method := http.MethodPost
	url := fmt.Sprintf("%s/issues/%d/comments", c.repository, c.number)
	if id != 0 {
		method = http.MethodPatch
		url = fmt.Sprintf("%s/issues/comments/%d", c.repository, id)
	}
	body, err := json.Marshal(map[string]string{"body": marker + markdown})
	if err == nil {
		_, _, err = c.call(ctx, method, url, body)
	}
	return err
}

// find returns the id of our comment, or 0. One that a person pasted the marker into is not ours.
func (c comments) find(ctx context.Context, marker string) (int64, error) {
	for page := 1; page <= maxPages; page++ {
		data, header, err := c.call(ctx, http.MethodGet, fmt.Sprintf("%s/issues/%d/comments?per_page=100&page=%d", c.repository, c.number, page), nil)
		var list []comment
		if err == nil {
			err = json.Unmarshal(data, &list)
		}
		if err != nil {
			return 0, err
		}
		for _, existing := range list {
			if strings.HasPrefix(existing.Body, marker) && (existing.User.Type == "Bot" || c.isMe(ctx, existing.User)) {
				return existing.ID, nil
			}
		}
		if !strings.Contains(header.Get("Link"), `rel="next"`) {
			break
		}
	}
	return 0, nil
}

// isMe serves a personal token; a workflow's own has no user.
func (c comments) isMe(ctx context.Context, author user) bool {
	var me user
	data, _, err := c.call(ctx, http.MethodGet, c.api+"/user", nil)
	return err == nil && json.Unmarshal(data, &me) == nil && me.Login == author.Login
}

// call waits out a short rate limit.
func (c comments) call(ctx context.Context, method, url string, body []byte) ([]byte, http.Header, error) {
	for attempt := 1; ; attempt++ {
		status, data, header, err := c.send(ctx, method, url, body)
		wait, limited := rateLimit(status, header, data)
		switch {
		case err != nil || status < http.StatusMultipleChoices:
			return data, header, err
		case limited && (attempt == maxAttempts || wait > longestWait):
			return nil, nil, errors.New("GitHub's rate limit is used up")
		case limited:
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return nil, nil, context.Cause(ctx)
			}
		case status == http.StatusForbidden:
			return nil, nil, errReadOnly
		default:
			return nil, nil, fmt.Errorf("GitHub answered %d: %.200s", status, data)
		}
	}
}

func (c comments) send(ctx context.Context, method, url string, body []byte) (int, []byte, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, data, response.Header, err
}

// rateLimit tells a rate limit from a lack of permission, which is a 403 too.
func rateLimit(status int, header http.Header, body []byte) (wait time.Duration, limited bool) {
	if status != http.StatusForbidden && status != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Until(time.Unix(reset, 0)), true
	}
	return longestWait, status == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit"))
}
