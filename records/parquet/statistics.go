package parquet

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// statistics let a reader pass over a row group.
type statistics struct {
	extremes metadata.TypedStatistics
	nulls    int
}

// add takes so many values, as a column has them.
func (s *statistics) add(of *schema.Column, data []byte, count int) {
	if count == 0 || of.SortOrder() == schema.SortUNKNOWN {
		return
	} else if s.extremes == nil {
		s.extremes = metadata.NewStatistics(of, memory.DefaultAllocator)
	}
	switch e := s.extremes.(type) {
	case *metadata.BooleanStatistics:
		e.Update(unsafe.Slice((*bool)(unsafe.Pointer(unsafe.SliceData(data))), count), 0)
	case *metadata.Int32Statistics:
		e.Update(arrow.GetData[int32](data), 0)
	case *metadata.Int64Statistics:
		e.Update(arrow.GetData[int64](data), 0)
	case *metadata.Float32Statistics:
		e.Update(arrow.GetData[float32](data), 0)
	case *metadata.Float64Statistics:
		e.Update(arrow.GetData[float64](data), 0)
	case *metadata.ByteArrayStatistics:
		e.Update(textExtremes(data), 0)
	case *metadata.FixedLenByteArrayStatistics:
		values := make([]pq.FixedLenByteArray, count)
		for i := range values {
			values[i] = data[i*of.TypeLength():][:of.TypeLength()]
		}
		e.Update(values, 0)
	}
}

// textExtremes returns the least and the greatest by their bytes, which is the order of every byte array that is written.
func textExtremes(data []byte) []pq.ByteArray {
	var least, greatest []byte
	for len(data) > 0 {
		end := 4 + int(binary.LittleEndian.Uint32(data))
		if value := data[4:end]; least == nil {
			least, greatest = value, value
		} else if string(value) < string(least) {
			least = value
		} else if string(value) > string(greatest) {
			greatest = value
		}
		data = data[end:]
	}
	return []pq.ByteArray{least, greatest}
}

// longestExtreme is what the library allows.
const longestExtreme = 4096

func (s *statistics) encode(of *schema.Column) (encoded metadata.EncodedStatistics, err error) {
	if s.extremes != nil {
		encoded, err = s.extremes.Encode()
	}
	encoded.ApplyStatSizeLimits(longestExtreme)
	encoded.Signed = of.SortOrder() == schema.SortSIGNED
	return *encoded.SetNullCount(int64(s.nulls)), err
}
