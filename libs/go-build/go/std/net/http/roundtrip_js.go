package http

import (
	"errors"
	"io"
	"net"
	"os"
	"relist/wire"
	"strconv"
	"sync"
	"syscall"
	"unsafe"
)

// A hostExchange is one request to the host, and the body of its response.
type hostExchange struct {
	id      string
	request *Request
	arrived chan struct{}

	mutex sync.Mutex
	// head is the status code and then the names and values of the headers. The code 0 refuses the connection.
	head   []string
	chunks []string
	// end is what Read returns once the chunks are used up.
	end error
}

var hostExchanges struct {
	sync.Mutex
	open map[string]*hostExchange
	last int32
}

func init() {
	wire.On("response", func(fields []string) { receiveFromHost(fields[0], fields[3:], fields[1], fields[2] == "end") })
}

// RoundTrip sends every request to the host, whatever its address, proxy, dialer or TLS settings.
func (t *Transport) RoundTrip(request *Request) (*Response, error) {
	var body []byte
	if request.Body != nil {
		var err error
		body, err = io.ReadAll(request.Body)
		request.Body.Close()
		if err != nil {
			return nil, err
		}
	}
	if scheme := request.URL.Scheme; scheme != "http" && scheme != "https" {
		return nil, badStringError("unsupported protocol scheme", scheme)
	}
	if request.URL.Host == "" {
		return nil, errors.New("http: no Host in request URL")
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}

	exchange := openHostExchange(request)
	message := []string{"request", exchange.id, valueOrDefault(request.Method, MethodGet), request.URL.String()}
	message = append(message, unsafe.String(unsafe.SliceData(body), len(body)))
	for name, values := range request.Header {
		for _, value := range values {
			message = append(message, name, value)
		}
	}
	if wantsCaller := wire.Call(message...) != 0; wantsCaller {
		file, line, function := wire.Caller()
		wire.Call("request-caller", exchange.id, file, line, function)
	}
	// The head comes first, so it is there after one wait.
	if err := exchange.wait(); err != nil {
		return nil, err
	}
	return exchange.response()
}

func openHostExchange(request *Request) *hostExchange {
	hostExchanges.Lock()
	defer hostExchanges.Unlock()
	if hostExchanges.open == nil {
		hostExchanges.open = map[string]*hostExchange{}
	}
	hostExchanges.last++
	exchange := &hostExchange{id: wire.Text(hostExchanges.last), request: request, arrived: make(chan struct{}, 1)}
	hostExchanges.open[exchange.id] = exchange
	return exchange
}

// findHostExchange returns nil for one that has ended.
func findHostExchange(id string, ends bool) *hostExchange {
	hostExchanges.Lock()
	defer hostExchanges.Unlock()
	exchange := hostExchanges.open[id]
	if ends {
		delete(hostExchanges.open, id)
	}
	return exchange
}

func receiveFromHost(id string, head []string, chunk string, isLast bool) {
	exchange := findHostExchange(id, isLast)
	if exchange == nil {
		return
	}
	exchange.mutex.Lock()
	defer exchange.mutex.Unlock()
	if len(head) > 0 {
		exchange.head = head
	}
	if chunk != "" {
		exchange.chunks = append(exchange.chunks, chunk)
	}
	if isLast {
		exchange.end = io.EOF
	}
	exchange.signal()
}

func (e *hostExchange) signal() {
	select {
	case e.arrived <- struct{}{}:
	default:
	}
}

func (e *hostExchange) wait() error {
	select {
	case <-e.arrived:
		return nil
	case <-e.request.Context().Done():
		err := e.request.Context().Err()
		e.abandon(err)
		return err
	}
}

func (e *hostExchange) response() (*Response, error) {
	code, _ := strconv.Atoi(e.head[0])
	if code == 0 {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	}
	header := Header{}
	for pairs := e.head[1:]; len(pairs) > 0; pairs = pairs[2:] {
		header.Add(pairs[0], pairs[1])
	}
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	return &Response{
		Status:        e.head[0] + " " + StatusText(code),
		StatusCode:    code,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        header,
		ContentLength: length,
		Body:          e,
		Request:       e.request,
	}, nil
}

func (e *hostExchange) Read(into []byte) (int, error) {
	for len(into) > 0 {
		if count, err := e.readArrived(into); count > 0 || err != nil {
			return count, err
		}
		if err := e.wait(); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func (e *hostExchange) readArrived(into []byte) (int, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.chunks) == 0 {
		return 0, e.end
	}
	count := copy(into, e.chunks[0])
	e.chunks[0] = e.chunks[0][count:]
	if e.chunks[0] == "" {
		e.chunks = e.chunks[1:]
	}
	return count, nil
}

func (e *hostExchange) Close() error {
	e.abandon(errReadOnClosedResBody)
	return nil
}

func (e *hostExchange) abandon(reason error) {
	if findHostExchange(e.id, true) != nil {
		wire.Call("cancel", e.id)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.chunks = nil
	e.end = reason
	e.signal()
}
