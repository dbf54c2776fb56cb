using System;
using System.IO;
using System.Linq;

namespace Whyfun
{
    /// <summary>Small JSON files, each written whole or not at all. A failing disk stops nothing.</summary>
    internal sealed class Drawer
    {
        readonly string folder;
        readonly Link link;
        bool complained;

        public Drawer(string folder, Link link)
        {
            this.folder = folder;
            this.link = link;
            Use(() => Directory.CreateDirectory(folder));
        }

        /// <summary>Null if there is no such file, or it is damaged.</summary>
        public Json Read(string name)
        {
            string text = null;
            Use(() => text = File.Exists(PathOf(name)) ? File.ReadAllText(PathOf(name)) : null);
            return Json.ParseOrNull(text);
        }

        public void Write(string name, object value) => Use(() =>
        {
            string path = PathOf(name), scratch = path + ".part";
            File.WriteAllText(scratch, Json.Write(value));
            if (File.Exists(path)) File.Replace(scratch, path, null);
            else File.Move(scratch, path);
        });

        public void Remove(string name) => Use(() => File.Delete(PathOf(name)));

        /// <summary>The stored names that begin so, in order.</summary>
        public string[] Names(string beginning)
        {
            var paths = new string[0];
            Use(() => paths = Directory.GetFiles(folder, beginning + "*.json"));
            return paths.Select(path => Path.GetFileNameWithoutExtension(path))
                .OrderBy(name => name, StringComparer.Ordinal)
                .ToArray();
        }

        string PathOf(string name) => Path.Combine(folder, name + ".json");

        void Use(Action action)
        {
            try { action(); }
            catch (Exception error) when (error is IOException || error is UnauthorizedAccessException)
            {
                if (!complained) link.Report($"Unsent data will not survive a restart ({error.Message}).");
                complained = true;
            }
        }
    }
}
