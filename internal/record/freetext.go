package record

import "reflect"

// FreeText returns the strings in a record that may quote a secret, given a pointer to the record.
//
// It leaves out what the program goes by, which masking would damage: strings with a type of their own, such as states
// and commits, and the ids, paths and commands whose fields are tagged `mask:"-"`. A new field is thus masked unless
// it says otherwise.
func FreeText(pointer any) []*string { return freeTextIn(reflect.ValueOf(pointer), nil) }

func freeTextIn(v reflect.Value, texts []*string) []*string {
	switch v.Kind() {
	case reflect.String:
		switch text := v.Addr().Interface().(type) {
		case *string:
			return append(texts, text)
		case *TestID: // A test's name can have its parameters in it.
			return append(texts, (*string)(text))
		}
	case reflect.Pointer:
		return freeTextIn(v.Elem(), texts)
	case reflect.Slice:
		for i := range v.Len() {
			texts = freeTextIn(v.Index(i), texts)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("mask") != "-" {
				texts = freeTextIn(value, texts)
			}
		}
	default:
	}
	return texts
}
