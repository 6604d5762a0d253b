// Package pod turns a command in a Pod into a plain request, which the host can answer.
package pod

import (
	"io"
	"net/http"
)

const exitCode1 = `{"status":"Failure","reason":"NonZeroExitCode","details":{"causes":[{"reason":"ExitCode","message":"1"}]}}`

// Exec sends stdin, and takes the answer for what the command printed. decode makes an error of a kubelet's Status.
func Exec(url string, stdin io.Reader, stdout, stderr io.Writer, decode func([]byte) error) error {
	request, err := http.NewRequest(http.MethodPost, url, io.NopCloser(orEmpty(stdin)))
	if err != nil {
		return err
	}
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	output := stdout
	if response.StatusCode >= 300 {
		output, err = stderr, decode([]byte(exitCode1))
	}
	if output != nil {
		io.Copy(output, response.Body)
	}
	return err
}

func orEmpty(reader io.Reader) io.Reader {
	if reader == nil {
		return http.NoBody
	}
	return reader
}
