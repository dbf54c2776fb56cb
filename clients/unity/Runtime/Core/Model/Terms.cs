using System;
using System.Collections.Generic;
using System.Linq;

namespace Whyfun
{
    /// <summary>A sum of products of tables.</summary>
    internal sealed class Terms
    {
        readonly Factor[][] terms;

        public Terms(Json spec, Dictionary<string, Feature> features)
        {
            terms = spec.Items
                .Select(term => term.Members.Select(m => new Factor(Find(m.Key, features), m.Value.Numbers)).ToArray())
                .ToArray();
            if (terms.Any(term => term.Length == 0)) throw new FormatException("a term has no factor");
        }

        public double Total(double[] codes)
        {
            double total = 0;
            foreach (Factor[] term in terms)
            {
                double product = 1;
                foreach (Factor factor in term) product *= factor.At(codes, false);
                total += product;
            }
            return total;
        }

        public double Slope(double[] codes, Feature feature)
        {
            if (feature.Clamp(codes[feature.Index]) != codes[feature.Index]) return 0;
            return terms
                .Where(term => term.Any(factor => factor.Feature == feature))
                .Sum(term => term.Aggregate(1.0, (product, f) => product * f.At(codes, f.Feature == feature)));
        }

        static Feature Find(string name, Dictionary<string, Feature> features) =>
            features.TryGetValue(name, out Feature feature)
                ? feature
                : throw new FormatException($"'{name}' is missing");

        /// <summary>One feature's table, as cubics of four coefficients each. A level's is a constant.</summary>
        sealed class Factor
        {
            public readonly Feature Feature;
            readonly double scale;
            readonly double[] pieces;

            public Factor(Feature feature, double[] table)
            {
                bool listed = feature.Levels != null;
                if (listed ? table.Length != feature.Levels.Length : table.Length < 2)
                    throw new FormatException($"a table for '{feature.Name}' has the wrong length");
                Feature = feature;
                scale = listed ? 1 : (table.Length - 1) / feature.Span;
                pieces = listed ? table.SelectMany(y => new[] { y, 0, 0, 0 }).ToArray() : Cubics(table);
            }

            public double At(double[] codes, bool asSlope)
            {
                double code = codes[Feature.Index];
                if (double.IsNaN(code)) return 0;
                double along = (Feature.Clamp(code) - Feature.Low) * scale;
                int piece = Math.Min((int)along, pieces.Length / 4 - 1), i = 4 * piece;
                double t = along - piece;
                double[] c = pieces;
                if (asSlope) return (c[i + 1] + t * (2 * c[i + 2] + t * 3 * c[i + 3])) * scale;
                return c[i] + t * (c[i + 1] + t * (c[i + 2] + t * c[i + 3]));
            }

            /// <summary>The Catmull-Rom cubic between each two entries, constant term first.</summary>
            static double[] Cubics(double[] table)
            {
                int last = table.Length - 1;
                double[] padded = table
                    .Prepend(2 * table[0] - table[1])
                    .Append(2 * table[last] - table[last - 1])
                    .ToArray();
                return Enumerable.Range(0, last).SelectMany(i =>
                {
                    double rise = table[i + 1] - table[i];
                    double leaving = (padded[i + 2] - padded[i]) / 2;
                    double arriving = (padded[i + 3] - padded[i + 1]) / 2;
                    double square = 3 * rise - 2 * leaving - arriving, cube = leaving + arriving - 2 * rise;
                    return new[] { table[i], leaving, square, cube };
                }).ToArray();
            }
        }
    }
}
