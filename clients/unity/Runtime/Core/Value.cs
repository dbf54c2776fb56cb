using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text.RegularExpressions;

namespace Whyfun
{
    /// <summary>Settings, traits, telemetry, answers or an event's fields, by name.</summary>
    /// <example><c>new Values { ["speed"] = 1.5f, ["age"] = "16 to 22" }</c></example>
    public sealed class Values : Dictionary<string, Value>
    {
        public Values() { }

        public Values(IDictionary<string, Value> other) : base(other) { }

        /// <summary>Take every value of <paramref name="other"/>, in place of any with its name.</summary>
        public void Update(Values other)
        {
            foreach (var pair in other) this[pair.Key] = pair.Value;
        }
    }

    /// <summary>
    /// A number, a text, a truth value or (by default) nothing. It is a struct, so that changing
    /// a number in a row allocates nothing. Read it with a cast: <c>(float)settings["speed"]</c>.
    /// </summary>
    public struct Value
    {
        enum Kind { Missing, Number, Truth, Text }

        // Narrower than double.Parse, so that every client reads the same texts as numbers.
        static readonly Regex DecimalText =
            new Regex(@"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?$");

        readonly Kind kind;
        readonly double number;
        readonly string text;

        /// <summary>The text without case or padding; null unless this is a text.</summary>
        internal readonly string Spelling;

        Value(Kind kind, double number, string text = null, string spelling = null)
        {
            this.kind = kind;
            this.number = number;
            this.text = text;
            Spelling = spelling;
        }

        /// <summary>The value as a number: true is 1, and NaN stands for none.</summary>
        public double Number => kind == Kind.Missing ? double.NaN : number;

        /// <summary>A double, bool, string or null.</summary>
        internal object Boxed =>
            kind == Kind.Number ? number : kind == Kind.Truth ? (object)(number != 0) : text;

        public static implicit operator Value(double number) => new Value(Kind.Number, number);

        public static implicit operator Value(long number) => (double)number;

        // By way of decimal, 0.1f becomes 0.1 and not 0.10000000149, which may be out of range.
        public static implicit operator Value(float number) =>
            Math.Abs(number) > 1e-20f && Math.Abs(number) < 1e7f ? (double)(decimal)number : number;

        public static implicit operator Value(bool truth) => new Value(Kind.Truth, truth ? 1 : 0);

        public static implicit operator Value(string text)
        {
            if (text == null) return default(Value);
            string spelling = text.Trim().ToLowerInvariant();
            double number = spelling == "true" ? 1 : spelling == "false" ? 0 : double.NaN;
            if (DecimalText.IsMatch(spelling) && !Json.TryReadNumber(spelling, out number))
                number = spelling[0] == '-' ? double.NegativeInfinity : double.PositiveInfinity;
            return new Value(Kind.Text, number, text, spelling);
        }

        public static explicit operator double(Value value) => value.Number;

        public static explicit operator float(Value value) => (float)value.Number;

        public static explicit operator int(Value value) => (int)Math.Round(value.Number);

        public static explicit operator bool(Value value) => Math.Abs(value.Number) > 0;

        public static explicit operator string(Value value) => value.ToString();

        public override string ToString() => Convert.ToString(Boxed, CultureInfo.InvariantCulture);
    }
}
