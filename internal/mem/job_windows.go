package mem

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

// SetJobLimits sets the limit flags of a job object, a call that takes a raw address.
func SetJobLimits(job windows.Handle, flags uint32) error {
	info := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	info.BasicLimitInformation.LimitFlags = flags
	var pinner runtime.Pinner
	pinner.Pin(info)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(info)), uint32(unsafe.Sizeof(*info)))
	return err
}
