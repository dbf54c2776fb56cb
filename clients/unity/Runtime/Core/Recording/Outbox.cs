using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Whyfun
{
    /// <summary>Requests that the server has not acknowledged, each in a file of its own.</summary>
    internal sealed class Outbox
    {
        readonly Link link;
        readonly Drawer drawer;
        List<Letter> letters = new List<Letter>();
        bool sending;
        int failures;
        long stamp;
        double nextTry;

        public Outbox(Link link, Drawer drawer)
        {
            this.link = link;
            this.drawer = drawer;
            foreach (string name in drawer.Names("outbox-"))
            {
                Json stored = drawer.Read(name);
                if (stored.IsNull) continue;
                letters.Add(new Letter
                {
                    Name = name,
                    Session = stored.Optional("session").Value.ToString(),
                    Action = stored.Optional("action").Value.ToString(),
                    Body = stored.Optional("body").Value.ToString(),
                });
            }
        }

        public int Count => letters.Count;

        public Letter Add(string session, string action, string body)
        {
            stamp = Math.Max(stamp + 1, DateTime.UtcNow.Ticks);
            var letter = new Letter
            {
                Name = $"outbox-{stamp}-{Link.RandomKey()}", Session = session, Action = action, Body = body,
            };
            drawer.Write(letter.Name, new Values { ["session"] = session, ["action"] = action, ["body"] = body });
            letters.Add(letter);
            return letter;
        }

        /// <summary>Send now. The result is whether those letters, or else all, have gone.</summary>
        public Task<bool> Flush(params Letter[] awaited)
        {
            nextTry = failures = 0;
            Update();
            return link.Until(
                () => Count == 0, () => awaited.Length > 0 ? awaited.All(letter => letter.Stored) : Count == 0);
        }

        public void Update()
        {
            if (!sending && Count > 0 && link.Now >= nextTry) Send(letters[0]);
        }

        void Send(Letter letter)
        {
            sending = true;
            link.Send($"{Link.SessionPath(letter.Session)}/{letter.Action}", letter.Body, link.Options.Timeout, reply =>
            {
                sending = false;
                if (reply.Verdict == Verdict.Retry)
                {
                    // Other sessions go first next time, so that one that always fails holds up no other.
                    letters = letters.OrderBy(other => other.Session == letter.Session).ToList();
                    nextTry = link.Now + link.Pause(failures++, reply);
                    return;
                }
                letter.Stored = reply.Verdict == Verdict.Stored;
                failures = 0;
                letters.Remove(letter);
                drawer.Remove(letter.Name);
            });
        }

        internal sealed class Letter
        {
            public string Name, Session, Action, Body;
            public bool Stored;
        }
    }
}
