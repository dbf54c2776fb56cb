using System.IO;
using UnityEngine;

namespace Whyfun
{
    /// <summary>Keeps a <see cref="Playtest"/> going across scenes, and saves it when the game stops.</summary>
    /// <example><code>
    /// Session session = await UnityPlaytest.Connect("http://localhost:8000").Start(defaults);
    /// </code></example>
    [AddComponentMenu("")]
    public sealed class UnityPlaytest : MonoBehaviour
    {
        static UnityPlaytest running;

        string server;
        Playtest playtest;

        /// <summary>The game's link to a server. Every call with one address gives the same link.</summary>
        public static Playtest Connect(string server, PlaytestOptions options = null)
        {
            if (running != null && running.server == server) return running.playtest;
            options = options ?? new PlaytestOptions();
            options.OnError = options.OnError ?? (problem => Debug.LogWarning(problem));
            options.LaunchUrl = options.LaunchUrl ?? Application.absoluteURL;
            string folder = Path.Combine(Application.persistentDataPath, "whyfun");
            var playtest = new Playtest(server, folder, new UnityTransport(), options);
            running = new GameObject("whyfun").AddComponent<UnityPlaytest>();
            running.server = server;
            running.playtest = playtest;
            DontDestroyOnLoad(running.gameObject);
            return playtest;
        }

        // The field is null again after the editor reloads scripts in play mode.
        void Update() => playtest?.Update();

        // A phone may end a paused game without another word.
        void OnApplicationPause(bool paused) => playtest?.Flush();

        void OnApplicationQuit() => playtest?.Flush();
    }
}
