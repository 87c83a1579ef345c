package worker

import (
	"io"

	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// NewLog returns a log of JSON lines, or of lines for people.
func NewLog(w io.Writer, level zapcore.Level, asJSON bool) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime, format.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewConsoleEncoder(format)
	if asJSON {
		encoder = zapcore.NewJSONEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(w)), level))
}

// TemporalLog makes a log fit for a Temporal client's options.
func TemporalLog(l *zap.Logger) log.Logger { return temporalLog{l.Sugar()} }

type temporalLog struct{ *zap.SugaredLogger }

func (l temporalLog) Debug(message string, pairs ...any) { l.Debugw(message, pairs...) }
func (l temporalLog) Info(message string, pairs ...any)  { l.Infow(message, pairs...) }
func (l temporalLog) Warn(message string, pairs ...any)  { l.Warnw(message, pairs...) }
func (l temporalLog) Error(message string, pairs ...any) { l.Errorw(message, pairs...) }
