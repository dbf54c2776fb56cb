using System;
using System.Collections.Generic;
using System.Linq;

namespace Whyfun
{
    /// <summary>One entry of a model's outcomes. Its methods take a row's codes.</summary>
    internal sealed class Outcome
    {
        public readonly bool HasGoal;
        readonly Terms terms;
        readonly bool linked;
        readonly double intercept, floor;
        readonly double[] cuts, steps, worth;

        public Outcome(string name, Json spec, Dictionary<string, Feature> features)
        {
            Json link = spec["link"];
            terms = new Terms(spec["terms"], features);
            intercept = spec["intercept"].Number;
            linked = !link.IsNull;
            floor = linked ? link["base"].Number : 0;
            cuts = linked ? link["cuts"].Numbers : new[] { 0.0 };
            steps = linked ? link["steps"].Numbers : new[] { 1.0 };
            HasGoal = !spec["worth"].IsNull;
            worth = HasGoal ? spec["worth"].Numbers : steps;
            if (steps.Length != cuts.Length || worth.Length != cuts.Length)
                throw new FormatException($"'{name}' needs a step and a worth for each cut");
        }

        public double Predict(double[] codes) => floor + Weigh(codes, steps);

        public double Worth(double[] codes) => Weigh(codes, worth);

        public double Slope(double[] codes, Feature feature)
        {
            double latent = intercept + terms.Total(codes);
            double steepness = linked
                ? cuts.Zip(steps, (cut, step) => step * Sigmoid(latent - cut) * Sigmoid(cut - latent)).Sum()
                : 1;
            return steepness * terms.Slope(codes, feature);
        }

        double Weigh(double[] codes, double[] weights)
        {
            double latent = intercept + terms.Total(codes), total = 0;
            for (int k = 0; k < weights.Length; k++)
                total += weights[k] * (linked ? Sigmoid(latent - cuts[k]) : latent);
            return total;
        }

        static double Sigmoid(double x) => 1 / (1 + Math.Exp(-x));
    }
}
