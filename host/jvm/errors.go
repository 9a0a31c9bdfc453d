package jvm

import "fmt"

// NotSerializableError reports a Go value that has no counterpart on the JVM: a
// channel, a func, or a struct with unexported fields, such as a file.
type NotSerializableError struct {
	// Type is the value's Go type.
	Type string
	// Path is the chain of fields that leads to the value, as in [ValueError].
	// It is empty if spark.serializer.extraDebugInfo is false.
	Path   string
	Reason string
}

func (e *NotSerializableError) Error() string {
	return atPath(e.Path, fmt.Sprintf("%s is not serializable: %s", e.Type, e.Reason))
}

// ValueError reports a value that does not fit: data that its Go type cannot
// hold, or a Go value that its declared type cannot.
type ValueError struct {
	// Path leads from the record's type to the value: "Order.Items[3].Price".
	// The middle of a very long one is left out.
	Path string
	// Err is the cause, which may be a [*value.LimitError] or the error of an
	// [Externalizable].
	Err error
}

func (e *ValueError) Error() string { return atPath(e.Path, e.Err.Error()) }
func (e *ValueError) Unwrap() error { return e.Err }

func atPath(path, message string) string {
	if path == "" {
		return message
	}
	return path + ": " + message
}

// TaskNotSerializableError reports a closure that captures what cannot travel.
type TaskNotSerializableError struct {
	// Func is the name of the closure's function.
	Func string
	*NotSerializableError
}

func (e *TaskNotSerializableError) Error() string {
	return fmt.Sprintf("Task not serializable: %s: %v", e.Func, e.NotSerializableError)
}

func (e *TaskNotSerializableError) Unwrap() error { return e.NotSerializableError }

// TaskSerializationError reports any other failure to serialize a closure.
type TaskSerializationError struct {
	// Func is the name of the closure's function.
	Func string
	Err  error
}

func (e *TaskSerializationError) Error() string {
	return fmt.Sprintf("Task serialization failed: %s: %v", e.Func, e.Err)
}

func (e *TaskSerializationError) Unwrap() error { return e.Err }
