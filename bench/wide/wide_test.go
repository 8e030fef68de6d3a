package wide

import "testing"

func TestEveryProcessorHasACaseThatIsChecked(t *testing.T) {
	s, err := load()
	if err != nil {
		t.Fatal(err)
	} else if err := s.covers("../.."); err != nil {
		t.Error(err)
	}
	for name, c := range s.Cases {
		if s.Inputs[c.In].Rows == 0 || len(c.Want) == 0 {
			t.Errorf("%s lacks an input, or a check of its output", name)
		}
	}
	if delete(s.Cases, "SplitXml/large"); s.covers("../..") == nil {
		t.Error("a processor with no case went unnoticed")
	}
}
